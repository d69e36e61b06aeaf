"""Tables, plots and reports. Nothing else prints."""
