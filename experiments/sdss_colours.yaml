# The objects of sdss_frame.yaml in three bands: do colours add to shape? Needs the extra `astro`, that experiment's
# files, and the g and i frames of the same field from the SDSS archive. The labels are morphological, so colour can
# only help where it goes with shape. Stars brighter than r = 15 are saturated, and their colours are wrong.
#
#     selectfw run experiments/sdss_colours.yaml --data-dir DIR
data:
  path:
    - stars/sdss/frame-g-004510-4-0030.fits.bz2
    - stars/sdss/frame-r-004510-4-0030.fits.bz2
    - stars/sdss/frame-i-004510-4-0030.fits.bz2
  label: label
  id: NUMBER
  images:
    catalogue: stars/sdss/labels-r-004510-4-0030.ecsv
    ra: ALPHA_J2000
    dec: DELTA_J2000
extractors: [stargalaxy]
report:
  bins: MAG_AUTO
  rival: {column: CLASS_STAR, class: star, threshold: 0.5}
