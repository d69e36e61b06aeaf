# Multi-label: a piece of music may have several of six moods.
# Data: Trohidis, Tsoumakas, Kalliris and Vlahavas (2008).
dataset:
  path: https://raw.githubusercontent.com/tsoumakas/mulan/43f6389095ad71984264db4387a8074b22bc7d4a/data/multi-label/emotions/emotions.arff
  sha256: 6f2f790047073d1293ac0872c0d55f2dc98b6177802fc96c6b66b309dfee1e4b
  target: [amazed-suprised, happy-pleased, relaxing-calm, quiet-still, sad-lonely, angry-aggresive]
model: knn
evaluation:
  protocol: holdout
  test_size: 0.25
  metrics: [accuracy, hamming_loss]
