/* Where the users of /config/users are found. */
#pragma once

/* The NSS module extrausers reads this directory. In an image it is a link to the other. */
#define USERS_NSS_DIRECTORY "/var/lib/extrausers"
#define USERS_LIVE_DIRECTORY "/run/config/users"
