# Simulated near-infrared cubes of sound and damaged wheat, which ship with selectfw: there is nothing to download.
# Needs the extra `hyperspectral`. Damaged kernels absorb a little more around 1330 nm, and differ in nothing else.
# Each cube is one group, so the error is that on scans not seen in training.
data:
  example: cubes
extractors: [hyperspectral]
transforms: [snv]
classifiers: [lda, plsda]
panels: {sizes: [1, 2, 3]}
