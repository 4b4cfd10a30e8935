extends SceneTree
## One process of the benchmark. After `--`: bunchwire, synchronizer or none; a port; and for
## clients, how many. It prints lines of JSON, and runs until it is killed.

const MOVERS := 500
const SPEED := 5.0
## Radians a second by which a mover turns, at most. It chooses anew about twice a second.
const TURN := 2.0

var _is_ours: bool
var _scene: PackedScene
var _movers: Array[Node3D] = []
var _headings := PackedFloat32Array()
var _turns := PackedFloat32Array()
var _frames := 0
var _bytes := 0.0


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	_is_ours = arguments[0] == "bunchwire"
	_scene = load("res://%s_mover.tscn" % ("bunchwire" if _is_ours else "synchronizer"))
	await physics_frame
	if arguments.size() == 2:
		_serve(arguments[0], int(arguments[1]))
	else:
		for index in int(arguments[2]):
			_join(int(arguments[1]), "Client%d_%d" % [OS.get_process_id(), index])


func _physics_process(delta: float) -> bool:
	for index in _movers.size():
		if randi() % 30 == 0:
			_turns[index] = randf_range(-TURN, TURN)
		_headings[index] += _turns[index] * delta
		_movers[index].position += (
			Vector3.FORWARD.rotated(Vector3.UP, _headings[index]) * SPEED * delta
		)
	return false


## MultiplayerSynchronizer sends in each drawn frame, so both are limited to 60 of those.
func _process(_delta: float) -> bool:
	_frames += 1
	if _frames % 60 == 0:
		printerr(JSON.stringify(_status()))
	return false


func _status() -> Dictionary:
	var joined := 0
	for client in root.get_children().filter(func(it): return it.name != "Server"):
		joined += int(
			client.get_child_count() >= MOVERS or _is_ours and client.roster.get_local_player()
		)
	var waiting := 0.0
	var server := root.get_node_or_null("Server")
	if server is BunchwireSession:
		_bytes = server.get_traffic().bytes_sent
		waiting = server.get_traffic().waiting_updates
	elif server and server.multiplayer.multiplayer_peer is ENetMultiplayerPeer:
		var host: ENetConnection = server.multiplayer.multiplayer_peer.host
		_bytes += host.pop_statistic(ENetConnection.HOST_TOTAL_SENT_DATA)
	return {frames = _frames, bytes = _bytes, waiting = waiting, joined = joined}


func _serve(system: String, port: int) -> void:
	var parent := _new_parent("Server")
	if _is_ours:
		parent.listen_address = "127.0.0.1"
		parent.serve(port)
	elif system == "synchronizer":
		var peer := ENetMultiplayerPeer.new()
		peer.set_bind_ip("127.0.0.1")
		peer.create_server(port)
		parent.multiplayer.multiplayer_peer = peer
	seed(1)
	for index in MOVERS:
		var mover: Node3D = Node3D.new() if system == "none" else _scene.instantiate()
		mover.position = Vector3(randf_range(-100, 100), 0, randf_range(-100, 100))
		parent.add_child(mover, true)
		_movers.append(mover)
		_headings.append(randf() * TAU)
		_turns.append(0)


func _join(port: int, player_name: String) -> void:
	var parent := _new_parent(player_name)
	if _is_ours:
		# One machine cannot move the nodes of 16 clients in time, and late acks would cost the
		# server extra. So the others decode and acknowledge everything, but have no nodes.
		if root.get_child_count() > 1:
			FileAccess.open("user://schema.json", FileAccess.WRITE).store_string(
				parent.get_schema()
			)
			parent.schema_file = "user://schema.json"
			parent.scenes = [] as Array[PackedScene]
		parent.join("127.0.0.1:%d" % port, player_name)
	else:
		var peer := ENetMultiplayerPeer.new()
		peer.create_client("127.0.0.1", port)
		parent.multiplayer.multiplayer_peer = peer


func _new_parent(parent_name: String) -> Node:
	var parent := BunchwireSession.new() if _is_ours else Node.new()
	parent.name = parent_name
	root.add_child(parent)
	if _is_ours:
		parent.scenes = [_scene] as Array[PackedScene]
		return parent
	set_multiplayer(SceneMultiplayer.new(), parent.get_path())
	var spawner := MultiplayerSpawner.new()
	spawner.name = "Spawner"
	spawner.spawn_path = ^".."
	spawner.add_spawnable_scene(_scene.resource_path)
	parent.add_child(spawner)
	return parent
