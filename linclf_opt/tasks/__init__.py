"""One data set prepared for one method: checked, conditioned, and with its optimum bounded."""
