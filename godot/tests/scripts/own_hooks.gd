extends BunchwireSession
## Its hooks must not take the place of the addon's.


func _enter_tree() -> void:
	pass


func _exit_tree() -> void:
	pass
