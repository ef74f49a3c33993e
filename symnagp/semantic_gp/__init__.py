"""The methods of the NAGP paper: NAGP, GSGP and ESAGP, on one generational loop."""
