# Transfer learning: a pretrained ResNet-50 turns each image into 2,048 numbers, and a linear
# model learns the classes from them. It needs the vision extra: pip install ".[vision]"
#
# Any folder with one folder of photographs a class will do: pass dataset.images=FOLDER.
# eigenfaces.yaml says where to get the faces.
dataset:
  images: ../../datasets/orl_faces
  embedding: microsoft/resnet-50
model: logistic_regression
