# The profile of each R process that a script starts, such as a cluster's workers: their seeds are replaced too.

local(envir = new.env(parent = .BaseNamespaceEnv), {
  own_profile <- Sys.getenv("REVIMP_OWN_PROFILE")
  if (file.exists(own_profile)) source(own_profile)
  sys.source(file.path(Sys.getenv("REVIMP_DRIVERS"), "seeds.R"), environment(), keep.source = FALSE)
  seeds$offset <- as.numeric(Sys.getenv("REVIMP_OFFSET"))
  watch_seeds()
  replace_seed_arguments(character())
})
