"""Files, frames, matrices and graphs, turned into the validated arrays that the models take."""
