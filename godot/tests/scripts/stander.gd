extends CharacterBody3D
## Stays where it is, with any movement.

var stick := 0.0


func _gather_input() -> void:
	pass


func _step(_delta: float) -> Variant:
	move_and_slide()
	return null
