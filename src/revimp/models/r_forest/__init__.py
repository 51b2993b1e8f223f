"""A random forest that is grown by the rules of R's randomForest, with random numbers of its own."""
