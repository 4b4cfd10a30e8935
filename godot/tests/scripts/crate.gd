extends RigidBody3D
## Moved by its owner's physics alone.


func _init() -> void:
	# In Godot Physics, a platform that starts to move does not wake it.
	can_sleep = false


func is_on_floor() -> bool:
	return position.y < 1.1
