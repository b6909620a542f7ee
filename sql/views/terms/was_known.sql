-- Whether what was stored at this time counts under --known-at.
stored_at -> {known_at:Nullable(DateTime64(6, 'UTC'))} IS NULL OR stored_at <= {known_at:Nullable(DateTime64(6, 'UTC'))}
AS was_known
