// One thread waits for another through each of the C++ library's ways of locking.
#include <chrono>
#include <mutex>
#include <shared_mutex>
#include <thread>

std::mutex guarded, first, second;
std::shared_mutex shared;

static void wait_for_each()
{
	std::thread(([] { std::lock_guard<std::mutex> hold(guarded); })).detach(); // waits: guarded
	std::thread(([] { std::scoped_lock hold(first, second); })).detach();      // waits: first
	std::thread(([] { std::shared_lock hold(shared); })).detach();             // waits: shared
	std::this_thread::sleep_for(std::chrono::milliseconds(300));
}

int main()
{
	{
		std::scoped_lock hold(guarded, first, shared);

		wait_for_each();
	}
	std::this_thread::sleep_for(std::chrono::milliseconds(100));
}
