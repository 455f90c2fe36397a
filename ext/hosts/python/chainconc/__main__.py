from chainconc import loadable_path

print(loadable_path())
