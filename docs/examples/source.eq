x = 2
y = x + 3
z = 2*y
