extends Node
## The menu, and the rules of the match.
##
## The menu can be skipped: after `--`, give --serve, --host or --join=ADDRESS, and any of
## --name=NAME, --port=PORT, --listen=IP, --checkpoint=FILE, --record=FILE, --replay=FILE and
## --set=KEY=VALUE.

const PLAYER := preload("res://player.tscn")

var _port := 7777

@onready var session: BunchwireSession = $Session
@onready var _menu: Control = %Menu
@onready var _name: LineEdit = %Name
@onready var _address: LineEdit = %Address
@onready var _status: Label = %Status
@onready var _scores: Label = %Scores


func _ready() -> void:
	var options := {}
	for argument in OS.get_cmdline_user_args():
		var key := argument.trim_prefix("--").get_slice("=", 0)
		options[key] = argument.substr(key.length() + 3)
		if key == "set":
			session.settings += PackedStringArray([options[key]])
	_name.text = options.get("name", _name.text)
	_address.text = options.get("join", _address.text)
	_port = int(options.get("port", _port))
	session.checkpoint_file = options.get("checkpoint", "")
	session.listen_address = options.get("listen", "")

	if options.has("serve"):
		_on_started(session.serve(_port), "Serving")
	elif options.has("host"):
		_on_host_pressed()
	elif options.has("join"):
		_on_join_pressed()
	elif options.has("replay"):
		_on_started(session.play_replay(options.replay), "Replay")
	if options.has("record"):
		session.recorder.start(options.record)


func _process(_delta: float) -> void:
	var lines := PackedStringArray()
	for player in get_tree().get_nodes_in_group("players"):
		var away := "" if session.roster.is_player_connected(player.player) else " (away)"
		lines.append("%d  %s%s" % [player.hits, player.nickname, away])
	_scores.text = "\n".join(lines)


func _on_host_pressed() -> void:
	_on_started(session.host(_name.text, _port), "Hosting")


func _on_join_pressed() -> void:
	_on_started(session.join(_address.text, _name.text), "Joining...")


func _on_started(outcome: Error, status: String) -> void:
	_menu.visible = outcome != OK
	_status.text = status if outcome == OK else "That did not work: see the log"


func _on_pawn_needed(player: int) -> void:
	var pawn := PLAYER.instantiate()
	pawn.player = player
	pawn.nickname = session.roster.get_player_name(player)
	pawn.position = Vector3(2.0 * (session.roster.get_players().size() % 6) - 5.0, 1.0, 6.0)
	session.roster.possess(player, pawn)


func _on_joined(resumed: bool) -> void:
	var greeting := "You are back." if resumed else "Welcome."
	_status.text = greeting + " Arrows walk and turn, Space jumps, a click shoots."


func _on_reconnecting(attempt: int) -> void:
	_status.text = "The server is gone. Trying again (%d)..." % attempt


func _on_closed(reason: String, detail: String) -> void:
	_menu.show()
	_status.text = "Closed: %s. %s" % [reason, detail]
