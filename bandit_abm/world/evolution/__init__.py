"""Death, selection and birth."""
