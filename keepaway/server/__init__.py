"""The back end that plays on rcssserver 19, driving both teams from one process."""
