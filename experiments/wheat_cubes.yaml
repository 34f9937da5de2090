# 100 ENVI cubes of one wheat kernel each, 50 of each of two varieties: M. Ecarnot, INRAE,
# https://github.com/martinEcarnot/images_hyperspectrales (commit 6995b2b). Our figures are for copies that were
# binned to 66 × 66 pixels in 10 bands, and state no wavelengths. Keep a folder for each variety under
# DIR/cubes/wheat. Needs the extra `hyperspectral`.
#
#     selectfw run experiments/wheat_cubes.yaml --data-dir DIR     # the same as: selectfw rank DIR/cubes/wheat
#
# Variety and scan are confounded here: each variety is one scan, with one face of its kernels up. So the study
# cannot tell a difference between the varieties from one between the two scans or the two faces, and its error says
# nothing about a new scan.
data:
  path: cubes/wheat
extractors: [hyperspectral]
