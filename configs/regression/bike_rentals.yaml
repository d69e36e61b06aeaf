# Daily rentals: the first 80% of days train, and the last 20% test.
# Data: Fanaee-T and Gama (2013), through the UCI Machine Learning Repository.
dataset:
  path: https://raw.githubusercontent.com/udacity/deep-learning/6d8bdf6596a1243cf95981ccc815e4ab49bf5cc8/first-neural-network/Bike-Sharing-Dataset/day.csv
  sha256: a6bcf826782d3c0fbfdcbeead17cd0884185a0dafe8ff10cd48a874ee7ba18be
  target: cnt
  time: dteday
  drop: [instant, casual, registered]  # The last two add up to the target.
model: gradient_boosting
evaluation:
  protocol: holdout
  test_size: 0.2
