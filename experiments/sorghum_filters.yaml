# Which five 10 nm filters would a sorter need to tell ten sorghum cultivars apart? The spectra are those of
# sorghum.yaml, whose header says where to get them.
#
#     selectfw run experiments/sorghum_filters.yaml --data-dir DIR
data:
  path: grain/Sorghum.data.csv
  label: Predictor
transforms:
  - filters: {width: 10}
classifiers: [lda]
panels: {sizes: [5, 10]}
