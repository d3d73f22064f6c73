"""The data model. Input is validated here, once, and trusted afterwards."""
