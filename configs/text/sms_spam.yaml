# Spam filtering with naive Bayes on the best tenth of the words. Accuracy: 0.9266.
#   mlrun predict MODEL "free entry, text WIN"
# Data: Almeida and Gómez Hidalgo, the SMS Spam Collection.
dataset:
  path: https://raw.githubusercontent.com/udacity/machine-learning/32e3e0b638fa0b79241512f7559f9ae6272f2311/projects/practice_projects/naive_bayes_tutorial/smsspamcollection/SMSSpamCollection
  sha256: 7d039a24a6083ed9ef0f806ebad56bbb976e3aeb8de05669173bfdc4996c239d
  columns: [label, message]
  target: label
preprocessing:
  - tfidf: {sublinear_tf: true, max_df: 0.5, stop_words: english}
  - select_percentile: {score_func: f_classif, percentile: 10}
model: multinomial_nb
evaluation:
  protocol: cv
  folds: 5
