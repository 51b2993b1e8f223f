library(MASS)
library(randomForest)

set.seed(1)
train <- sample(nrow(Boston), nrow(Boston) / 2)
set.seed(1)
forest <- randomForest(medv ~ ., data = Boston, subset = train, mtry = 6, importance = TRUE)

test_mse <- mean((predict(forest, Boston[-train, ]) - Boston$medv[-train])^2)
importance(forest)
varImpPlot(forest)
