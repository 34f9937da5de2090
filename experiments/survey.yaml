# Stars, galaxies and quasars on simulated g, r and i frames of unlike seeing. Shape finds the galaxies, and only
# colour the quasars. Needs the extra `astro`, and nothing to download.
#
#     selectfw run experiments/survey.yaml
data: {example: survey}
extractors: [stargalaxy]
