extends CharacterBody3D
## A predicted character. Its shots are judged by what its player saw.

const SPEED := 6.0
const TURN_SPEED := 2.5
const JUMP_SPEED := 5.0
const RANGE := 40.0
const RELOAD_STEPS := 20

# Replicated, as the BunchwireActor lists them.
var player := 0
var nickname := ""
var hits := 0
var reload := 0

# The inputs.
var move := Vector2.ZERO
var jump := false
var fire := false

@onready var _beam: Node3D = $Beam


func _ready() -> void:
	$Label.text = nickname
	var paint := StandardMaterial3D.new()
	paint.albedo_color = Color.from_hsv(nickname.hash() % 12 / 12.0, 0.6, 0.9)
	$Body.material_override = paint


func _gather_input() -> void:
	move = Vector2(Input.get_axis("ui_right", "ui_left"), Input.get_axis("ui_up", "ui_down"))
	jump = Input.is_action_pressed("ui_accept")
	fire = Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT)


## Returns where a shot goes to, if there is one.
func _step(delta: float) -> Variant:
	rotation.y += move.x * TURN_SPEED * delta
	velocity = basis.z * move.y * SPEED + Vector3.UP * velocity.y
	if not is_on_floor():
		velocity += get_gravity() * delta
	elif jump:
		velocity.y = JUMP_SPEED
	move_and_slide()

	reload = maxi(reload - 1, 0)
	if not fire or reload > 0:
		return null
	reload = RELOAD_STEPS
	return position - basis.z * RANGE


func _on_acted(action: BunchwireAction) -> void:
	if $BunchwireActor.is_mine():
		_flash()
	if not multiplayer.is_server():
		return
	show_shot.rpc()
	var ray := PhysicsRayQueryParameters3D.create(position, action.value)
	ray.exclude = [get_rid()]
	var hit: Dictionary = action.rewind(get_world_3d().direct_space_state.intersect_ray.bind(ray))
	var target: Node = hit.get("collider")
	if target is RigidBody3D:
		target.apply_central_impulse(4.0 * (Vector3.UP - basis.z))
	elif target and target.is_in_group("targets"):
		hits += 1


## The shooter has seen it already.
@rpc("unreliable")
func show_shot() -> void:
	if not $BunchwireActor.is_mine():
		_flash()


func _flash() -> void:
	_beam.show()
	get_tree().create_timer(0.1).timeout.connect(_beam.hide)
