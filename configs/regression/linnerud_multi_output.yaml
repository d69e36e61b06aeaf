# Three targets at once: weight, waist and pulse from three exercises.
# With 20 rows there is little to learn, and the run says so.
dataset:
  builtin: linnerud
model: ridge
evaluation:
  protocol: loo
  metrics: [mae]
