# Repeats this study's hypothesis tests, and fits a model to the trials of each measure.
# Run it with `Rscript analysis.R`. The models need the packages lme4 and ordinal.

if (!l10n_info()[["UTF-8"]]) invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
options(contrasts = c("contr.sum", "contr.poly"), width = 120)

# long.csv lies beside this script or, in an interactive session, in the working directory.
script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
folders <- c(dirname(gsub("~+~", " ", script, fixed = TRUE)), ".")
data <- read.csv(
  Find(file.exists, file.path(folders, "long.csv")),
  colClasses = "character", na.strings = "", check.names = FALSE, encoding = "UTF-8"
)
data$value <- as.numeric(data$value)
data$participant <- factor(data$participant)

# The rows of a measure at the given levels, with the columns covariate1, covariate2 and so on.
trials <- function(measure, levels = list(), covariates = character()) {
  rows <- data[data[[MEASURE]] == measure, ]
  for (name in names(levels)) {
    rows[[name]] <- factor(rows[[name]], levels[[name]])
    rows <- rows[!is.na(rows[[name]]), ]
  }
  for (i in seq_along(covariates)) {
    pretest <- data[data[[MEASURE]] == covariates[i], ]
    pretest <- pretest[pretest[[WHEN_ASKED]] %in% BEFORE_ANY_GAME, ]
    covariate <- c(tapply(pretest$value, pretest$participant, mean))[rows$participant]
    rows[[paste0("covariate", i)]] <- covariate
    rows <- rows[!is.na(covariate), ]
  }
  if (!nrow(rows)) stop("there are no values")
  rows$participant <- droplevels(rows$participant)
  rows
}

# Scores each participant by a contrast of their means, and fits a linear model to those scores.
# Its highest term is then the hypothesis's difference or, without groups, its intercept is.
fit_scores <- function(measure, within, between, at, against, covariates) {
  rows <- trials(measure, c(within, between, at), covariates)
  coding <- function(levels, two) {
    if (length(levels) == 2) cbind(two) else contr.poly(length(levels))
  }
  weights <- Reduce(kronecker, rev(lapply(within, coding, two = c(1, -1))), 1)
  means <- tapply(rows$value, rows[c("participant", names(within))], mean)
  scores <- matrix(means, nrow(means)) %*% weights - against
  complete <- complete.cases(scores)
  people <- rows[match(rownames(means)[complete], rows$participant), ]

  groups <- sprintf("group%d", seq_along(between))
  adjusted <- sprintf("covariate%d", seq_along(covariates))
  frame <- data.frame(score = I(scores[complete, , drop = FALSE]))
  for (i in seq_along(between)) {
    frame[[groups[i]]] <- people[[names(between)[i]]]
    contrasts(frame[[groups[i]]]) <- coding(between[[i]], two = c(0.5, -0.5))
  }
  for (name in adjusted) frame[[name]] <- people[[name]] - mean(people[[name]])
  terms <- c("1", adjusted, if (length(groups)) paste(groups, collapse = "*"))
  model <- lm(reformulate(terms, "score"), frame, singular.ok = FALSE)
  model$tested <- model$assign == if (length(groups)) max(model$assign) else 0
  model
}

# Gives the estimate, its interval, t or F, the error's degrees of freedom, and p.
test_hypothesis <- function(measure, expect, within = list(), between = list(), at = list(),
                            against = 0, margin = NA, covariates = character()) {
  model <- fit_scores(measure, within, between, at, against, covariates)
  df <- df.residual(model)
  estimate <- as.matrix(coef(model))[model$tested, , drop = FALSE]
  unscaled <- chol2inv(qr.R(model$qr))[model$tested, model$tested, drop = FALSE]
  error <- crossprod(as.matrix(residuals(model)))
  if (df == 0 || sum(diag(error)) < 1e-20) stop("no variance to test")

  if (length(estimate) > 1) {
    # An F test, with Greenhouse-Geisser's correction.
    effect <- sum(estimate * solve(unscaled, estimate))
    statistic <- (effect / nrow(estimate)) / (sum(diag(error)) / df)
    dfs <- c(nrow(estimate), df) * sum(diag(error))^2 / sum(error^2)
    p <- pf(statistic, dfs[1], dfs[2], lower.tail = FALSE)
    eta_squared <- effect / (effect + sum(diag(error)))
    return(c(eta_squared, NA, NA, statistic, dfs[2], p))
  }
  estimate <- c(estimate)
  se <- sqrt(c(unscaled * error) / df)
  side <- if (estimate >= 0) 1 else -1
  t <- (estimate - if (expect == "equivalent") side * margin else 0) / se
  p <- switch(expect,
    greater = pt(-t, df), less = pt(t, df), different = 2 * pt(-abs(t), df),
    equivalent = pt(side * t, df)
  )
  reach <- se * qt(if (expect == "equivalent") 0.95 else 0.975, df)
  c(estimate, estimate - reach, estimate + reach, t, df, p)
}

# Runs a test or a fit. If the data do not allow it, says why and gives `otherwise`.
attempt <- function(name, work, otherwise = NULL) {
  tryCatch(work, error = function(problem) {
    cat(name, "has no result:", conditionMessage(problem), "\n")
    otherwise
  })
}

hypotheses <- data.frame()
hypothesis <- function(name, ...) {
  result <- attempt(name, test_hypothesis(...), rep(NA_real_, 6))
  names(result) <- c("estimate", "low", "high", "statistic", "df", "p")
  hypotheses <<- rbind(hypotheses, data.frame(name, as.list(result)))
}

models <- list()
model <- function(name, fit) {
  cat("\n=====", name, "(exploratory) =====\n")
  models[[name]] <<- attempt(name, fit)
  if (!is.null(models[[name]])) print(summary(models[[name]]), correlation = FALSE)
}
