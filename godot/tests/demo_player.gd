extends SceneTree
## Plays the demo with its own controls, and prints what it sees as lines of JSON.

var session: BunchwireSession


func _initialize() -> void:
	var main: Node = load("res://main.tscn").instantiate()
	session = main.get_node("Session")
	session.joined.connect(_on_joined)
	root.add_child(main)
	await physics_frame
	if session.is_server():
		var about := {port = session.get_port(), schema = session.get_schema()}
		_say(about.merged({event = "serving", restored = session.checkpoint.is_restored()}))
	while true:
		await _frames(10)
		var places := {}
		for player in get_nodes_in_group("players"):
			places[player.nickname] = [player.position.x, player.position.z]
		var crate := session.get_node_or_null("Arena/Crate1")
		_say({event = "sees", places = places, is_crate_hit = crate and crate.position.z < -4.5})


func _on_joined(resumed: bool) -> void:
	while not session.roster.get_pawn():
		await physics_frame
	var pawn := session.roster.get_pawn()
	var start: Vector3 = pawn.position
	_say({event = "joined", resumed = resumed, place = [start.x, start.z]})
	await _frames(30)

	# The session runs before this in each physics frame, so the next is the first to see the key.
	Input.action_press("ui_up")
	await physics_frame
	var answer: float = start.z - pawn.position.z
	while start.z - pawn.position.z < 1.2:
		await physics_frame
	Input.action_release("ui_up")
	for is_pressed in [true, false]:
		var click := InputEventMouseButton.new()
		click.button_index = MOUSE_BUTTON_LEFT
		click.pressed = is_pressed
		Input.parse_input_event(click)
		await _frames(10)
	await _frames(30)
	var lag: float = session.get_traffic().round_trip_ms
	_say({event = "walked", answer = answer, place = [pawn.position.x, pawn.position.z], lag = lag})


func _frames(count: int) -> void:
	for frame in count:
		await physics_frame


func _say(line: Dictionary) -> void:
	printerr(JSON.stringify(line))
