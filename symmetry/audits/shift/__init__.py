"""The shift test: are the poses of other rows, such as a test split, those of the training rows?"""
