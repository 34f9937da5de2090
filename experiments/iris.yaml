# Anderson's irises (Fisher 1936): 150 flowers of 3 species, with 4 measurements each.
# The data comes with scikit-learn, so this runs as it is:
#
#   selectfw run experiments/iris.yaml
#
# Beside seven of the default classifiers stands regression on class dummies, which masks the middle species:
# it misplaces 23 of its own training rows, where LDA misplaces 3.
data:
  example: iris
classifiers: [lda, qda, rda, pda, fda, plsda, knn, dummy_regression]
