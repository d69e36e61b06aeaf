# Latent semantic analysis: each component gathers the words of one topic.
dataset:
  path: ../../datasets/titles.csv
  features: [title]
  types: {title: text}
preprocessing:
  - count_vectorizer: {stop_words: english}
model:
  name: truncated_svd
  params: {n_components: 2}
