"""Problems whose centres come from sites."""
