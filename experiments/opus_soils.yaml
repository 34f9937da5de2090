# Mid-infrared spectra of 20 soils from four sites in Burkina Faso and Côte d'Ivoire, as 63 Bruker OPUS files whose
# extensions number the replicates: P. Baumann, ETH Zurich (CC BY-NC 4.0). Get the files named *_soil_cal.* from
# https://github.com/philipp-baumann/simplerspec-read-filter-transform (commit 1a5e2b2) and keep them under
# DIR/spectra/opus/soil, beside a table labels.csv with the columns `file` and `site` (a name's first five
# characters). Needs the extra `spectra`.
#
#     selectfw run experiments/opus_soils.yaml --data-dir DIR
#
# A soil's replicates are left out together without being named. So the error is that on new soils of these sites.
data:
  path: spectra/opus/soil
  label: site
classifiers: [plsda]
selection: {intervals: 20}
panels: {sizes: []}
