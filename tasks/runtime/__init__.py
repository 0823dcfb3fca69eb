"""What every task stands on: the home folder, errors, locks, the terminal and Hub calls."""
