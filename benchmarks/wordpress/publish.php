<?php
// Makes the site match the JSON on standard input, and installs WordPress first if need be.
$wanted = json_decode(stream_get_contents(STDIN), true);
define('WP_INSTALLING', true);
require __DIR__ . '/config.php';
(new mysqli('localhost', DB_USER, '', null, 0, getenv('WP_FOLDER') . '/db.sock'))
    ->query('CREATE DATABASE IF NOT EXISTS ' . DB_NAME);
require ABSPATH . 'wp-settings.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';

if (!is_blog_installed()) {
    wp_install('Eastmere Borough Council', 'admin', 'admin@example.org', true);
    update_option('show_avatars', 0);
    update_option('show_on_front', 'page');
    $wp_rewrite->set_permalink_structure('/%category%/%postname%/');
}
switch_theme($wanted['theme']);

// A page keeps its ID when it is moved or renamed. The IDs start at 1000.
$ids = array_column($wanted['pages'], 'import_id');
foreach (get_pages() as $page) {
    in_array($page->ID, $ids) || wp_delete_post($page->ID, true);
}
foreach ($wanted['pages'] as $page) {
    $old = get_post($page['import_id'], ARRAY_A);
    $page += ['post_type' => 'page', 'post_status' => 'publish', 'post_author' => 1];
    if (!$old) {
        wp_insert_post($page);
    } elseif (array_diff_key(array_diff_assoc($page, $old), ['import_id' => 0])) {
        wp_update_post(['ID' => $old['ID']] + $page);
    }
}
update_option('page_on_front', $ids[0]);

// A classic theme shows a menu that an editor made. A block theme lists every page by itself.
if (!wp_is_block_theme() && !wp_get_nav_menu_object('Main')) {
    $menu = wp_create_nav_menu('Main');
    foreach (get_pages(['parent' => 0, 'exclude' => $ids[0], 'sort_column' => 'menu_order']) as $page) {
        wp_update_nav_menu_item($menu, 0, [
            'menu-item-type' => 'post_type',
            'menu-item-object' => 'page',
            'menu-item-object-id' => $page->ID,
            'menu-item-status' => 'publish',
        ]);
    }
    set_theme_mod('nav_menu_locations', ['primary' => $menu]);
}
delete_option('rewrite_rules');
array_map('unlink', glob(getenv('WP_FOLDER') . '/cache/*'));
