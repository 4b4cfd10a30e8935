#ifndef BUNCHWIRE_H
#define BUNCHWIRE_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define BW_VERSION_NUMBER 1000
enum bw_status
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    BW_OK = 0,
    BW_EMPTY = 1,
    BW_ERROR_NULL = -1,
    BW_ERROR_STALE = -2,
    BW_ERROR_TYPE = -3,
    BW_ERROR_INVALID = -4,
    BW_ERROR_NOT_FOUND = -5,
    BW_ERROR_NO_ACTOR = -6,
    BW_ERROR_NO_PLAYER = -7,
    BW_ERROR_TOO_SMALL = -8,
    BW_ERROR_UNSUPPORTED = -9,
    BW_ERROR_NO_ROUTE = -10,
    BW_ERROR_FULL = -11,
    BW_ERROR_CONFIG = -12,
    BW_ERROR_IO = -13,
    BW_ERROR_INTERNAL = -14,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum bw_status bw_status;
#else
typedef int32_t bw_status;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus
enum bw_state
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    BW_STATE_CLOSED = 0,
    BW_STATE_CONNECTING = 1,
    BW_STATE_RUNNING = 2,
    BW_STATE_CLOSING = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum bw_state bw_state;
#else
typedef uint32_t bw_state;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus
enum bw_event_kind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    BW_EVENT_WARNING = 0,
    BW_EVENT_JOINED = 1,
    BW_EVENT_RPC = 2,
    BW_EVENT_LEFT = 3,
    BW_EVENT_EXPIRED = 4,
    BW_EVENT_NOT_JOINED = 5,
    BW_EVENT_SERVER_CMD = 6,
    BW_EVENT_CONNECTED = 7,
    BW_EVENT_LOAD_MAP = 8,
    BW_EVENT_SPAWNED = 9,
    BW_EVENT_CHANGED = 10,
    BW_EVENT_DESPAWNED = 11,
    BW_EVENT_CLOSED = 12,
    BW_EVENT_RECONNECTING = 13,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum bw_event_kind bw_event_kind;
#else
typedef uint32_t bw_event_kind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus
enum bw_reason
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    BW_REASON_NONE = 0,
    BW_REASON_DISCONNECT = 1,
    BW_REASON_TIMEOUT = 2,
    BW_REASON_KICKED = 3,
    BW_REASON_SHUTDOWN = 4,
    BW_REASON_REFUSED = 5,
    BW_REASON_REPLACED = 6,
    BW_REASON_UNREACHABLE = 7,
    BW_REASON_OVERFLOW = 8,
    BW_REASON_PROTOCOL = 9,
    BW_REASON_DESTROYED = 64,
    BW_REASON_RELEVANCY = 65,
    BW_REASON_TEAR_OFF = 66,
    BW_REASON_LEVEL = 67,
    BW_REASON_CLOSED = 68,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum bw_reason bw_reason;
#else
typedef uint32_t bw_reason;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus
enum bw_role
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    BW_ROLE_AUTHORITY = 0,
    BW_ROLE_AUTONOMOUS = 1,
    BW_ROLE_SIMULATED = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum bw_role bw_role;
#else
typedef uint32_t bw_role;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus
typedef struct bw_endpoint bw_endpoint;
typedef struct bw_schema bw_schema;
typedef struct bw_field_desc {
    size_t size;
    const char *name;
    const char *type_name;
    const char *condition;
    const char *class_name;
    double step;
    double min;
    double max;
    uint32_t bits;
    uint32_t max_len;
    uint32_t array_len;
    uint32_t list_max_len;
} bw_field_desc;
typedef struct bw_rpc_desc {
    size_t size;
    const char *name;
    const char *target;
    bool reliable;
    const struct bw_field_desc *args;
    size_t arg_count;
} bw_rpc_desc;
typedef struct bw_class_desc {
    size_t size;
    const char *name;
    const char *position;
    const char *relevancy;
    float cull_distance;
    float priority;
    float update_frequency;
    const struct bw_field_desc *properties;
    size_t property_count;
    const struct bw_rpc_desc *rpcs;
    size_t rpc_count;
} bw_class_desc;
typedef uint32_t bw_class;
typedef uint64_t bw_property;
typedef uint64_t bw_rpc;
typedef uint32_t bw_transport;
typedef struct bw_options {
    size_t size;
    bw_transport transport;
    const char *const *ini_files;
    size_t ini_file_count;
    const char *const *settings;
    size_t setting_count;
    const char *listen;
    const char *state_dir;
    const uint8_t *secret_key;
    const uint8_t *seed;
} bw_options;
typedef uint64_t bw_actor;
typedef struct bw_endpoint_info {
    size_t size;
    bw_state state;
    uint16_t port;
    uint64_t tick;
    bw_actor controller;
    bw_actor pawn;
    float round_trip_ms;
    float loss;
    const char *map;
    const char *server_key;
} bw_endpoint_info;
typedef struct bw_address {
    uint8_t ip[16];
    uint16_t port;
} bw_address;
typedef uint32_t bw_player;
typedef struct bw_event {
    size_t size;
    bw_event_kind kind;
    bw_reason reason;
    bw_player player;
    bw_class actor_class;
    bool resumed;
    bool kept;
    bw_actor actor;
    bw_actor pawn;
    bw_rpc rpc;
    uint64_t changed;
    uint64_t tick;
    const char *name;
    const char *text;
} bw_event;
typedef struct bw_datagram {
    const uint8_t *data;
    size_t size;
    struct bw_address to;
} bw_datagram;
typedef struct bw_actor_info {
    size_t size;
    bw_class actor_class;
    bw_role role;
    bw_player player;
    bool owned;
    const char *class_name;
    bw_actor owner;
    bw_actor parent;
    bw_actor attached_to;
} bw_actor_info;
typedef uint32_t bw_type;
typedef struct bw_value {
    bw_type type;
    const void *data;
    size_t count;
} bw_value;
typedef uint32_t bw_keep;
typedef struct bw_player_info {
    size_t size;
    float round_trip_ms;
    float loss;
    bool connected;
    const char *name;
    const char *unique_id;
    const char *url;
    bw_actor controller;
    bw_actor player_state;
    bw_actor pawn;
} bw_player_info;
typedef uint32_t bw_relevancy;
typedef uint32_t bw_dormancy;
#define BW_TRANSPORT_UDP 0
#define BW_TRANSPORT_CALLER 1
#define BW_KEEP_NOTHING 0
#define BW_KEEP_PAWN 1
#define BW_KEEP_EVERYTHING 2
#define BW_RELEVANCY_ALWAYS 0
#define BW_RELEVANCY_WITHIN 1
#define BW_RELEVANCY_OWNER_ONLY 2
#define BW_RELEVANCY_WITH_OWNER 3
#define BW_RELEVANCY_GROUP 4
#define BW_RELEVANCY_WITH 5
#define BW_DORMANCY_AWAKE 0
#define BW_DORMANCY_ALL 1
#define BW_TYPE_BOOL 1
#define BW_TYPE_U8 2
#define BW_TYPE_I8 3
#define BW_TYPE_U16 4
#define BW_TYPE_I16 5
#define BW_TYPE_U32 6
#define BW_TYPE_I32 7
#define BW_TYPE_U64 8
#define BW_TYPE_I64 9
#define BW_TYPE_F32 10
#define BW_TYPE_F64 11
#define BW_TYPE_ACTOR 12
#define BW_TYPE_TEXT 13
#define BW_TYPE_JSON 14
#ifdef __cplusplus
extern "C" {
#endif // __cplusplus
const char *bw_version(void);
uint32_t bw_version_number(void);
const char *bw_last_error(void);
uint64_t bw_now(void);
bw_status bw_schema_create(const struct bw_class_desc *classes, size_t count, struct bw_schema **schema);
bw_status bw_schema_from_json(const void *json, size_t size, struct bw_schema **schema);
bw_status bw_schema_to_json(const struct bw_schema *schema, char *json, size_t capacity, size_t *length);
bw_status bw_schema_destroy(struct bw_schema *schema);
bw_status bw_find_class(const struct bw_schema *schema, const char *name, bw_class *actor_class);
bw_status bw_find_property(const struct bw_schema *schema,
                           bw_class actor_class,
                           const char *name,
                           bw_property *property);
bw_status bw_find_rpc(const struct bw_schema *schema, bw_class actor_class, const char *name, bw_rpc *rpc);
uint64_t bw_property_bit(bw_property property);
bw_status bw_server_create(const struct bw_schema *schema,
                           const struct bw_options *options,
                           struct bw_endpoint **endpoint);
bw_status bw_client_create(const struct bw_schema *schema,
                           const struct bw_options *options,
                           struct bw_endpoint **endpoint);
bw_status bw_endpoint_destroy(struct bw_endpoint *endpoint);
bw_status bw_open(struct bw_endpoint *client, const char *url);
bw_status bw_reconnect(struct bw_endpoint *client);
bw_status bw_disconnect(struct bw_endpoint *client);
bw_status bw_server_cmd(struct bw_endpoint *client, const char *line);
bw_status bw_shut_down(struct bw_endpoint *server, const char *detail);
bw_status bw_travel(struct bw_endpoint *server, const char *map, const bw_actor *keep, size_t count);
bw_status bw_get_endpoint_info(struct bw_endpoint *endpoint, struct bw_endpoint_info *info);
bw_status bw_receive(struct bw_endpoint *endpoint,
                     uint64_t now,
                     const struct bw_address *from,
                     const void *data,
                     size_t size);
bw_status bw_begin_frame(struct bw_endpoint *endpoint, uint64_t now);
bw_status bw_poll_event(struct bw_endpoint *endpoint, struct bw_event *event);
bw_status bw_end_frame(struct bw_endpoint *endpoint, uint64_t now);
bw_status bw_take_datagrams(struct bw_endpoint *endpoint,
                            const struct bw_datagram **datagrams,
                            size_t *count);
bw_status bw_wait_tick(struct bw_endpoint *endpoint);
bw_status bw_spawn(struct bw_endpoint *server, bw_class actor_class, bw_actor *actor);
bw_status bw_spawn_sub_object(struct bw_endpoint *server,
                              bw_actor parent,
                              bw_class actor_class,
                              bw_actor *actor);
bw_status bw_destroy(struct bw_endpoint *endpoint, bw_actor actor);
bw_status bw_tear_off(struct bw_endpoint *server, bw_actor actor);
bw_status bw_set_owner(struct bw_endpoint *server, bw_actor actor, bw_actor owner);
bw_status bw_attach(struct bw_endpoint *server, bw_actor actor, bw_actor to);
bw_status bw_find_placed(struct bw_endpoint *endpoint, const char *name, bw_actor *actor);
bw_status bw_list_actors(struct bw_endpoint *endpoint,
                         bw_class actor_class,
                         bw_actor *actors,
                         size_t capacity,
                         size_t *count);
bw_status bw_get_actor_info(struct bw_endpoint *endpoint, bw_actor actor, struct bw_actor_info *info);
bw_status bw_get(struct bw_endpoint *endpoint,
                 bw_actor actor,
                 bw_property property,
                 bw_type type,
                 void *data,
                 size_t capacity,
                 size_t *count);
bw_status bw_set(struct bw_endpoint *server,
                 bw_actor actor,
                 bw_property property,
                 bw_type type,
                 const void *data,
                 size_t count);
bw_status bw_get_many(struct bw_endpoint *endpoint,
                      const bw_actor *actors,
                      size_t actor_count,
                      bw_property property,
                      bw_type type,
                      void *data,
                      size_t count,
                      size_t stride);
bw_status bw_set_many(struct bw_endpoint *server,
                      const bw_actor *actors,
                      size_t actor_count,
                      bw_property property,
                      bw_type type,
                      const void *data,
                      size_t count,
                      size_t stride);
bw_status bw_call(struct bw_endpoint *endpoint,
                  bw_actor actor,
                  bw_rpc rpc,
                  const struct bw_value *args,
                  size_t count);
bw_status bw_get_arg(struct bw_endpoint *endpoint,
                     size_t index,
                     bw_type type,
                     void *data,
                     size_t capacity,
                     size_t *count);
bw_status bw_possess(struct bw_endpoint *server, bw_player player, bw_actor pawn);
bw_status bw_kick(struct bw_endpoint *server, bw_player player, const char *detail);
bw_status bw_set_keep(struct bw_endpoint *server, bw_player player, bw_keep keep, uint32_t seconds);
bw_status bw_list_players(struct bw_endpoint *server, bw_player *players, size_t capacity, size_t *count);
bw_status bw_get_player_info(struct bw_endpoint *server, bw_player player, struct bw_player_info *info);
bw_status bw_set_relevancy(struct bw_endpoint *server,
                           bw_actor actor,
                           bw_relevancy rule,
                           float distance,
                           uint64_t which);
bw_status bw_set_groups(struct bw_endpoint *server, bw_player player, const uint32_t *groups, size_t count);
bw_status bw_set_viewpoint(struct bw_endpoint *server,
                           bw_player player,
                           bw_actor actor,
                           const float *position);
bw_status bw_set_hidden_from(struct bw_endpoint *server, bw_actor actor, bw_player player, bool hidden);
bw_status bw_set_custom_condition(struct bw_endpoint *server, bw_actor actor, bw_property property, bool on);
bw_status bw_set_revealed_to(struct bw_endpoint *server,
                             bw_actor actor,
                             bw_property property,
                             bw_player player,
                             bool revealed);
bw_status bw_set_dormancy(struct bw_endpoint *server, bw_actor actor, bw_dormancy dormancy);
bw_status bw_flush_dormancy(struct bw_endpoint *server, bw_actor actor);
bw_status bw_set_priority(struct bw_endpoint *server, bw_actor actor, float priority);
#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus
#endif  /* BUNCHWIRE_H */
