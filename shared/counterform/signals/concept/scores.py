Evidence=None
