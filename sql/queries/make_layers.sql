SELECT terrain.make_layers(%s)
