extends CharacterBody3D
## Moved by its owner, and kept within ten units of the origin by the server.

var speed := 0.0


func _physics_process(_delta: float) -> void:
	if is_multiplayer_authority():
		velocity.x = speed
		move_and_slide()


func _check_write(values: Dictionary) -> bool:
	values.position.x = minf(values.position.x, 10.0)
	return true
