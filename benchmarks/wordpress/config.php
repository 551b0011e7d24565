<?php
// Stands in for wp-config.php, so that the installed WordPress is only read.
define('ABSPATH', getenv('WP_ROOT') . '/');
define('DB_HOST', 'localhost:' . getenv('WP_FOLDER') . '/db.sock');
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', getenv('WP_SITE'));
define('WP_SITEURL', WP_HOME);
define('DISABLE_WP_CRON', true);
define('DISALLOW_FILE_MODS', true);
$table_prefix = 'wp_';

// WordPress makes no request and sends no mail.
foreach (['pre_http_request', 'pre_wp_mail'] as $hook) {
    $wp_filter[$hook][10][] = ['function' => fn() => new WP_Error('blocked'), 'accepted_args' => 0];
}
