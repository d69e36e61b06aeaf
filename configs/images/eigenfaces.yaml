# Eigenfaces: recognise 40 people from the 50 main directions of their photographs' pixels.
# Expected accuracy: about 0.97. `mlrun report` draws the eigenfaces.
#
# The data is the ORL Database of Faces, by AT&T Laboratories Cambridge: the folder orl_faces of
# https://github.com/lazyTurtle21/Eigenfaces. Put it in datasets/, or pass dataset.images=FOLDER.
dataset:
  images: ../../datasets/orl_faces
preprocessing:
  - pca: {n_components: 50, whiten: true}
model:
  name: svm
  params: {kernel: rbf, C: 1000, gamma: 0.001}
evaluation:
  protocol: cv
  folds: 5
