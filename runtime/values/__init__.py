"""Value functions: tables and tile codes in one sparse store, their traces, and the layout of joint choices."""
