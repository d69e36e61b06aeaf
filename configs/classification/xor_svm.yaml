# No line parts the classes of XOR, but an RBF kernel does. See the regions of both:
#   mlrun train configs/classification/xor_svm.yaml --report
#   mlrun train configs/classification/xor_svm.yaml --report model.params.kernel=linear
dataset:
  generate:
    name: xor
    params: {n_samples: 200}
preprocessing: []
model:
  name: svm
  params: {kernel: rbf, gamma: 0.1, C: 10}
