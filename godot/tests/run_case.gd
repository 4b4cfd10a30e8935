extends SceneTree
## Runs the one case that is named after `--`, by its file and its method.


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var rig: Node = load("res://tests/cases/%s.gd" % arguments[0]).new()
	root.add_child(rig)
	await physics_frame
	await rig.callv(arguments[1], arguments.slice(2))
	printerr("FINISHED")
	for session in rig.find_children("*", "BunchwireSession", true, false):
		session.leave()
	await rig.frames(20)
	quit()
