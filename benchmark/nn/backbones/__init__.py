"""The networks that methods run on."""
