"""The first step: a folder, a Hub repo or an archive lists its files, whatever they hold."""
