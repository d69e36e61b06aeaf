# Two mixtures of a sine wave and a square wave. `mlrun transform` gives the waves back.
dataset:
  generate:
    name: signals
    params: {n_samples: 2000}
model:
  name: fast_ica
  params: {n_components: 2}
