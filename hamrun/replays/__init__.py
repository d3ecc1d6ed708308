"""One frozen episode, traced: the text of `explain` and the page of `watch`."""
