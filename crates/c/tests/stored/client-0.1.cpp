// A C++ client of the sample game. It keeps an object for each actor, as an engine would, and pokes
// every crate that it is given. Kill it and start it again, and it has the same pawn.
//
//   bunchwire schema > sample.json
//   bunchwire server                        and there: spawn Crate owner=Ann label=hello
//   client sample.json '127.0.0.1:7777?PlayerName=Ann' keys

#include <bunchwire.h>

#include <array>
#include <csignal>
#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace {

volatile std::sig_atomic_t interrupted = 0;

bw_status check(bw_status status) {
    if (status < 0) throw std::runtime_error(bw_last_error());
    return status;
}

template <typename Struct> Struct sized() {
    Struct value{};
    value.size = sizeof value;
    return value;
}

using Schema = std::unique_ptr<bw_schema, decltype(&bw_schema_destroy)>;
using Endpoint = std::unique_ptr<bw_endpoint, decltype(&bw_endpoint_destroy)>;

Schema load_schema(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + path);
    const std::string json(std::istreambuf_iterator<char>(file), {});
    bw_schema *schema = nullptr;
    check(bw_schema_from_json(json.data(), json.size(), &schema));
    return {schema, bw_schema_destroy};
}

Endpoint create_client(const bw_schema *schema, const bw_options &options) {
    bw_endpoint *client = nullptr;
    check(bw_client_create(schema, &options, &client));
    return {client, bw_endpoint_destroy};
}

// What the game uses of the schema. It goes by name, so the server can gain properties.
struct Crates {
    bw_class type = 0;
    bw_property position = 0, label = 0;
    bw_rpc poke = 0, tell = 0;

    explicit Crates(const bw_schema *schema) {
        check(bw_find_class(schema, "Crate", &type));
        check(bw_find_property(schema, type, "position", &position));
        check(bw_find_property(schema, type, "label", &label));
        check(bw_find_rpc(schema, type, "Poke", &poke));
        check(bw_find_rpc(schema, type, "Tell", &tell));
    }
};

// Stands for the engine's own object.
struct Crate {
    std::array<float, 3> position{};
    std::string label;
};

class Game {
  public:
    Game(const bw_schema *schema, const bw_options &options)
        : ids(schema), client(create_client(schema, options)) {}

    void play(const char *url) {
        check(bw_open(client.get(), url));
        auto info = sized<bw_endpoint_info>();
        do {
            check(bw_wait_tick(client.get())); // An engine has its own pace.
            frame();
            check(bw_get_endpoint_info(client.get(), &info));
        } while (info.state != BW_STATE_CLOSED);
    }

  private:
    void frame() {
        const uint64_t now = bw_now();
        check(bw_begin_frame(client.get(), now));
        auto event = sized<bw_event>();
        while (check(bw_poll_event(client.get(), &event)) == BW_OK) on_event(event);
        if (interrupted != 0) {
            interrupted = 0;
            check(bw_disconnect(client.get()));
        }
        check(bw_end_frame(client.get(), now));
    }

    void on_event(const bw_event &event) {
        switch (event.kind) {
        case BW_EVENT_JOINED:
            std::cout << (event.resumed ? "resumed" : "joined") << " with pawn " << event.pawn << '\n';
            break;
        case BW_EVENT_SPAWNED:
            std::cout << "spawned " << event.name << ' ' << event.actor << '\n';
            if (event.actor_class == ids.type) {
                update(event.actor, UINT64_MAX);
                poke_if_ours(event.actor);
            }
            break;
        case BW_EVENT_CHANGED:
            if (event.actor_class == ids.type) update(event.actor, event.changed);
            break;
        case BW_EVENT_DESPAWNED:
            std::cout << "despawned " << event.name << ' ' << event.actor << '\n';
            crates.erase(event.actor);
            if (event.reason == BW_REASON_TEAR_OFF) check(bw_destroy(client.get(), event.actor));
            break;
        case BW_EVENT_RPC:
            if (event.rpc == ids.tell) {
                int64_t number = 0;
                check(bw_get_arg(client.get(), 0, BW_TYPE_I64, &number, 1, nullptr));
                std::cout << "told " << number << '\n';
            }
            break;
        case BW_EVENT_CLOSED:
            std::cout << "closed: " << event.text << '\n';
            break;
        case BW_EVENT_WARNING:
            std::cerr << "warning: " << event.text << '\n';
            break;
        default:
            break;
        }
    }

    void update(bw_actor actor, uint64_t changed) {
        Crate &crate = crates[actor];
        auto &at = crate.position;
        if ((changed & bw_property_bit(ids.position)) != 0) {
            check(bw_get(client.get(), actor, ids.position, BW_TYPE_F32, at.data(), at.size(), nullptr));
        }
        if ((changed & bw_property_bit(ids.label)) != 0) crate.label = text(actor, ids.label);
        std::cout << "crate " << actor << " \"" << crate.label << "\" is at " << at[0] << ' ' << at[1] << ' '
                  << at[2] << '\n';
    }

    std::string text(bw_actor actor, bw_property property) {
        size_t length = 0;
        bw_get(client.get(), actor, property, BW_TYPE_TEXT, nullptr, 0, &length); // Asks for the length.
        std::string value(length, '\0');
        check(bw_get(client.get(), actor, property, BW_TYPE_TEXT, value.data(), length + 1, nullptr));
        return value;
    }

    void poke_if_ours(bw_actor actor) {
        auto info = sized<bw_actor_info>();
        check(bw_get_actor_info(client.get(), actor, &info));
        if (!info.owned) return;
        const int strength = 42;
        const bw_value argument{BW_TYPE_I32, &strength, 1};
        check(bw_call(client.get(), actor, ids.poke, &argument, 1));
    }

    Crates ids;
    Endpoint client;
    std::unordered_map<bw_actor, Crate> crates;
};

} // namespace

int main(int argc, char *argv[]) {
    if (argc < 4) {
        std::cerr << "usage: client SCHEMA_FILE URL STATE_DIR [KEY=VALUE...]\n";
        return 2;
    }
    if (bw_version_number() < BW_VERSION_NUMBER) {
        std::cerr << "Bunchwire " << bw_version() << " is older than this program\n";
        return 1;
    }
    std::cout << std::unitbuf;
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { interrupted = 1; });
    auto options = sized<bw_options>();
    options.state_dir = argv[3]; // The player's key is kept here, and is what resumes the pawn.
    options.settings = argv + 4;
    options.setting_count = static_cast<size_t>(argc) - 4;
    try {
        Game(load_schema(argv[1]).get(), options).play(argv[2]);
    } catch (const std::exception &error) {
        std::cerr << "error: " << error.what() << '\n';
        return 1;
    }
}
