"""How work is run: compiling, threads, the budget, devices and warming up."""
